/* The second field holds a driver error whatever the first says. */
CUfileError_t cuFileBufDeregister(const void* address) {
  return (CUfileError_t){setting("STATUS", 0), CUDA_ERROR_INVALID_CONTEXT};
}
