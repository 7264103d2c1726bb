//! The process that keeps the memory up with the ledger. It is one more caller of rosclawd, confined
//! as agentd is, and nothing waits for it.

use anyhow::Result;
use contracts::Home;
use memory::Memory;
use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Prints `ready: FILE`, and learns until a signal comes.
pub fn run(home: &Home) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _entered = runtime.enter();
    let mut shutdown = Box::pin(service::shutdown_signal()?);
    let (client, memory) = (client::Client::new(home, "learner")?, Memory::open(home)?);
    // The processor goes to the daemons first.
    let _ = rustix::process::nice(19);
    crate::confine::agentd(home, &[], &[])?;
    println!("ready: {}", home.memory().display());

    let mut pause = FIRST_PAUSE;
    let learn = async {
        loop {
            let step = async {
                let cursor = memory.cursor()?;
                memory.take(cursor.as_deref(), client.outcomes(cursor.as_deref(), true).await?)
            };
            match step.await {
                Ok(_) => pause = FIRST_PAUSE,
                Err(error) => {
                    // While rosclawd is away there is nothing to learn, and nothing to report.
                    if !error.is::<client::Error>() && pause == FIRST_PAUSE {
                        tracing::warn!("nothing is being learned: {error:#}");
                    }
                    tokio::time::sleep(pause).await;
                    pause = LONGEST_PAUSE.min(pause * 2);
                }
            }
        }
    };
    runtime.block_on(async {
        tokio::select! {
            never = learn => never,
            () = &mut shutdown => Ok(()),
        }
    })
}
