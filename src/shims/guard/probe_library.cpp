// As much initial-exec thread-local storage as a memory allocator has, and more.
extern "C" char* probe_storage() {
    [[gnu::tls_model("initial-exec")]] static thread_local char storage[8192];
    return storage;
}
