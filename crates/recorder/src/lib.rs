//! The library that `record` preloads into a program, where it watches the OpenCL calls.
//!
//! Every OpenCL object begins with a pointer to its driver's table of functions, through which any loader makes its
//! calls. [`interpose`] sees a loader find a driver, and puts the [`hooks`] into that table. So it matters neither how
//! the program reaches its loader, nor whether the loader knows layers.
//!
//! Each process writes to the folder that [`layout`] describes: a [`journal`] of builds, captured launches and failed
//! calls, a [`timeline`] of all commands, and the contents of buffers in the [`store`]. All of it is on disk as soon
//! as it is known, so a crash loses nothing.
//!
//! A hook must not change what the program sees. It never panics, and holds no lock while it calls the driver, which
//! may call back into the program.

#![cfg(target_os = "linux")]
#![expect(
    unsafe_op_in_unsafe_fn,
    reason = "a hook passes on its caller's pointers, under OpenCL's contract"
)]

mod api;
mod capture;
mod hooks;
mod interpose;
mod journal;
mod layout;
mod objects;
mod session;
mod store;
mod timeline;
