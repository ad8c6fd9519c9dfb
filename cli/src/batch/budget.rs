//! Lets runs begin only while there is memory for them.

use std::sync::{Condvar, Mutex, PoisonError};

pub struct Budget {
    total: usize,
    used: Mutex<usize>,
    freed: Condvar,
}

pub struct Share<'a>(&'a Budget, usize);

impl Budget {
    pub fn new(total: usize) -> Budget {
        Budget { total, used: Mutex::new(0), freed: Condvar::new() }
    }

    /// Waits until there is room to import files of this size. A run that is too large for any room goes alone.
    pub fn take(&self, input_bytes: u64) -> Share<'_> {
        // Readers stream, so large inputs all need about the same. Compressed ones grow tenfold.
        let bytes = (40 << 20) + input_bytes.saturating_mul(10).min(300 << 20) as usize;
        let used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        *self
            .freed
            .wait_while(used, |used| *used > 0 && *used + bytes > self.total)
            .unwrap_or_else(PoisonError::into_inner) += bytes;
        Share(self, bytes)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *self.0.used.lock().unwrap_or_else(PoisonError::into_inner) -= self.1;
        self.0.freed.notify_all();
    }
}
