from bench import importing


def driver():
    return importing("cuda.bindings.driver")
