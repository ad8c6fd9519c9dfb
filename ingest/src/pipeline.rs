//! Parses chunks on all cores and hands them on in their order.

use std::sync::Mutex;
use std::sync::mpsc::sync_channel;
use std::thread;

use crate::error::Result;

/// Bounds the chunks in memory; past this many threads, `consume` is the bottleneck anyway.
const MAX_THREADS: usize = 16;
/// `consume` stalls now and then, as when a table grows. These keep the other cores busy meanwhile.
const SPARE_CHUNKS: usize = 4;

/// Runs `parse` in parallel over what `next` yields, and `consume` on this thread, in order.
pub(crate) fn run<Chunk, Parsed: Send>(
    mut next: impl FnMut() -> Result<Option<Chunk>> + Send,
    parse: impl Fn(Chunk) -> Result<Parsed> + Sync,
    mut consume: impl FnMut(Parsed) -> Result<()>,
) -> Result<()> {
    let threads = rayon::current_num_threads().min(MAX_THREADS);
    if threads == 1 {
        return std::iter::from_fn(|| next().transpose()).try_for_each(|chunk| consume(parse(chunk?)?));
    }
    let (tickets, queue) = sync_channel(threads + SPARE_CHUNKS);
    // Emptied at the end of the input, which closes the queue.
    let feed = Mutex::new(Some((next, tickets)));
    let take = || {
        let mut feed = feed.lock().ok()?;
        let (next, tickets) = feed.as_mut()?;
        let (answer, ticket) = sync_channel(1);
        let chunk = next().transpose().filter(|_| tickets.send(ticket).is_ok());
        if !matches!(chunk, Some(Ok(_))) {
            *feed = None;
        }
        Some((chunk?, answer))
    };
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                let _close = CloseOnExit(&feed);
                while let Some((chunk, answer)) = take() {
                    // Nobody listens only after `consume` has failed.
                    let _ = answer.send(chunk.and_then(&parse));
                }
            });
        }
        // A ticket with no answer means a panic, which the scope passes on.
        queue.into_iter().map_while(|ticket| ticket.recv().ok()).try_for_each(|parsed| consume(parsed?))
    })
}

/// Closes the queue even if a worker panics, so that the consumer does not wait for ever.
struct CloseOnExit<'a, T>(&'a Mutex<Option<T>>);

impl<T> Drop for CloseOnExit<'_, T> {
    fn drop(&mut self) {
        *self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner()) = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Fault;

    #[test]
    fn keeps_the_order_and_stops_at_the_first_fault() {
        let (mut numbers, mut seen) = (0..10_000, Vec::new());
        let parse = |number| if number == 700 { Err(Fault::Empty) } else { Ok(number * 2) };
        let outcome = run(
            || Ok(numbers.next()),
            parse,
            |doubled| {
                seen.push(doubled);
                Ok(())
            },
        );
        std::assert_matches!(outcome, Err(Fault::Empty));
        assert_eq!(seen, (0..700).map(|number| number * 2).collect::<Vec<_>>());
    }
}
