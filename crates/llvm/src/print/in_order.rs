//! Writing numbered pieces of text in order, though threads finish them in any.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard};

/// An output that takes pieces from any thread. The thread that brings the next piece writes all that are ready.
pub struct InOrder<'a>(Mutex<State<'a>>);

struct State<'a> {
    /// The output, unless a thread is writing to it or it has failed.
    out: Option<&'a mut (dyn Write + Send)>,
    error: Option<io::Error>,
    /// The number of the first piece that has not been written.
    next: usize,
    waiting: BTreeMap<usize, Vec<u8>>,
    /// The buffers of written pieces. Fresh memory is slow to touch, so they are used again.
    spare: Vec<Vec<u8>>,
}

impl<'a> InOrder<'a> {
    pub fn new(out: &'a mut (dyn Write + Send)) -> Self {
        let (error, next, waiting, spare) = Default::default();
        Self(Mutex::new(State { out: Some(out), error, next, waiting, spare }))
    }

    fn lock(&self) -> MutexGuard<'_, State<'a>> {
        self.0.lock().expect("nothing panics with the lock held")
    }

    /// Takes `text` as the piece with this `number`, and leaves an empty buffer in its place.
    pub fn put(&self, number: usize, text: &mut Vec<u8>) {
        let mut state = self.lock();
        if state.error.is_some() {
            return text.clear();
        }
        state.waiting.insert(number, std::mem::take(text));
        if let Some(out) = state.out.take() {
            while let next = state.next
                && let Some(mut piece) = state.waiting.remove(&next)
            {
                // The other threads go on formatting meanwhile.
                drop(state);
                let written = out.write_all(&piece);
                piece.clear();
                state = self.lock();
                if let Err(error) = written {
                    state.error = Some(error);
                    return;
                }
                state.next += 1;
                state.spare.push(piece);
            }
            state.out = Some(out);
        }
        *text = state.spare.pop().unwrap_or_default();
    }

    /// The error that stopped the writing, if one did.
    pub fn finish(self) -> io::Result<()> {
        self.lock().error.take().map_or(Ok(()), Err)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_wait_for_those_before_them() {
        let mut written = Vec::new();
        let out = InOrder::new(&mut written);
        [2, 0, 3, 1].into_iter().for_each(|number| out.put(number, &mut vec![number as u8]));
        out.finish().unwrap();
        assert_eq!(written, [0, 1, 2, 3]);
    }

    #[test]
    fn an_error_is_kept() {
        let mut room = &mut [0u8; 1][..];
        let out = InOrder::new(&mut room);
        (0..3).for_each(|number| out.put(number, &mut vec![7]));
        assert_eq!(out.finish().unwrap_err().kind(), io::ErrorKind::WriteZero);
    }
}
