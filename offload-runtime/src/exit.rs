//! What is left to say when the process ends.

use std::ffi::c_int;

use parking_lot::Mutex;

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
    safe fn _exit(status: c_int) -> !;
}

/// Prints what it has to, and returns an exit status if the process must fail.
type Handler = fn() -> Option<c_int>;

static HANDLERS: Mutex<Vec<Handler>> = Mutex::new(Vec::new());

/// Runs `handler` at exit, before any library that is loaded by now shuts down.
pub fn at_exit(handler: Handler) {
    HANDLERS.lock().push(handler);
    atexit(run_handlers);
}

/// All of them run before one fails the process, so that none loses its output.
extern "C" fn run_handlers() {
    let handlers = std::mem::take(&mut *HANDLERS.lock());
    if let Some(status) = handlers.into_iter().filter_map(|handler| handler()).max() {
        // A handler may not call `exit` again.
        _exit(status);
    }
}
