//! Versions, by which a cached analysis knows whether it still describes a function.
//!
//! A version is the address of an allocation that its holders keep alive. So no two functions have the same one, nor
//! one function at two times, and no global counter is needed.

use std::sync::Arc;

/// One state of some part of one function. It equals no version of another state, another function or a clone.
#[derive(Clone, Debug)]
pub struct Version(Arc<()>);

impl PartialEq for Version {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Version {}

/// The version that a part of a function has now.
pub(super) struct CurrentVersion(Version);

impl CurrentVersion {
    #[inline]
    pub fn get(&self) -> &Version {
        &self.0
    }

    /// Notes a change. A version of which nobody has kept a copy can stand for the new state too.
    #[inline]
    pub fn advance(&mut self) {
        if Arc::strong_count(&self.0.0) > 1 {
            *self = Self::default();
        }
    }
}

impl Default for CurrentVersion {
    fn default() -> Self {
        Self(Version(Arc::new(())))
    }
}

/// The clone of a function is edited apart from the original, so it starts with a version of its own.
impl Clone for CurrentVersion {
    fn clone(&self) -> Self {
        Self::default()
    }
}
