//! Whether a workspace may make this machine run code.
//!
//! Build options can make a compiler load a library, and a kernel on a CPU device is native code.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trust {
    /// Nothing is built or run.
    Untrusted,
    /// The client has said neither. Kernels are built, but the workspace's files may give only harmless options.
    #[default]
    Unstated,
    Trusted,
}

/// Proof that trust was checked. Making a compiler's input and finding a compiler both need one, and only
/// [`Trust::permit`] makes it.
#[derive(Clone, Copy, Debug)]
pub struct Permit(());

impl Trust {
    pub fn permit(self) -> Option<Permit> {
        (self != Trust::Untrusted).then_some(Permit(()))
    }
}
