from bench import importing


def everything():
    return importing("cupy")
