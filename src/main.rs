//! The `proxyocc` command.

mod cli;

/// It keeps freed pages, so that each frame of a sequence does not fault its planes in anew.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Without a desktop, Mesa's layer that puts the display's GPU first only prints errors.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread exists yet.
        #[expect(unsafe_code)]
        unsafe {
            std::env::set_var("NODEVICE_SELECT", "1");
        }
    }
    cli::main()
}
