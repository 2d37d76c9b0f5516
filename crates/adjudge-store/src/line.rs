//! Requests that wait to be served together.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::oneshot;

use crate::StoreError;

/// Every request of one statement fails alike.
type Caller<Answer> = oneshot::Sender<Result<Answer, Arc<StoreError>>>;

pub(crate) struct Line<Request, Answer>(Mutex<Vec<(Request, Caller<Answer>)>>);

impl<Request, Answer> Default for Line<Request, Answer> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Request, Answer> Line<Request, Answer> {
    /// The first in line starts `serve` as a task, so that the others are served even if that caller is cancelled.
    pub(crate) async fn join<Serving>(
        &self,
        request: Request,
        serve: impl FnOnce() -> Serving,
    ) -> Result<Answer, StoreError>
    where
        Serving: Future<Output = ()> + Send + 'static,
    {
        let (caller, answer) = oneshot::channel();
        let is_first = {
            let mut waiting = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.push((request, caller));
            waiting.len() == 1
        };
        if is_first {
            let serving = serve();
            tokio::spawn(async move {
                // Tasks that are ready to run get to join first. When there are none, this takes no time.
                tokio::task::yield_now().await;
                serving.await;
            });
        }
        answer.await.map_err(|_| StoreError::WriterStopped)?.map_err(StoreError::NotWritten)
    }

    /// Everyone who is waiting. The next to join is first again.
    pub(crate) fn take(&self) -> (Vec<Request>, Vec<Caller<Answer>>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).drain(..).unzip()
    }
}
