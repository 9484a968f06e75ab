//! Requests for a proxy that last as long as their owner.

use super::SceneProxy;

/// Keeps a proxy tracking. All claims share its one grid, which is freed with the last of them
/// unless [`SceneProxy::track`] is in force too.
#[must_use = "a claim is released when it is dropped"]
pub struct Claim(SceneProxy);

impl Claim {
    pub(super) fn new(proxy: SceneProxy) -> Self {
        proxy.state().stats.claims += 1;
        Self(proxy)
    }

    /// The proxy that is claimed.
    pub fn proxy(&self) -> &SceneProxy {
        &self.0
    }

    /// Gives the claim up, as dropping it does.
    pub fn release(self) {}
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.stats.claims -= 1;
        if !state.is_tracking() {
            state.destroy();
        }
    }
}
