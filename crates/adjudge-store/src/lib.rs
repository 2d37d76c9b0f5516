//! All SQL and migrations, for SQLite and PostgreSQL.

mod calibrations;
mod clock;
mod database;
mod encoding;
mod error;
mod evaluations;
mod insert;
mod limits;
mod line;
mod live;
mod location;
mod locks;
mod measure_ids;
mod migrations;
mod outage;
mod postgres;
mod presence;
mod queue;
mod replies;
mod review;
mod runs;
mod store;
mod text_column;
mod tokens;
mod transfer;
mod writer;

pub use clock::now_ms;
pub use error::StoreError;
pub use limits::{BudgetState, StoredBudget, StoredPace};
pub use live::{
    AlertChange, Arrivals, ArrivedFeedback, Counts, GradedCounts, Lane, LiveMeasure, LiveResult, LiveRun, LiveStore,
    OpenTrace, PairedVerdicts, Period, ResultState, Revision, RunFilter, RunPage, Standing, TracePart, Width, Work,
};
pub use location::{DATABASE_VARIABLE, Location};
pub use locks::{Duty, Turn};
pub use outage::outlast;
pub use presence::Presence;
pub use queue::{BatchId, Batches, DistributionState, Job, Queue, Shift, Topic, Workers};
pub use review::{GivenGrade, GivenScore, Seat, StoredGrade, Waiting, WaitingRun};
pub use store::Store;
pub use tokens::Token;
pub use transfer::{Carried, TransferError};
pub use writer::EvaluationWriter;
