//! `rosclaw mcp`

use crate::context::Context;

pub fn run(context: &Context) -> anyhow::Result<bool> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let serve = async { mcp::serve_stdio(&context.home, service::shutdown_signal()?).await };
    let outcome = runtime.block_on(serve);
    // After a signal, a thread still waits on standard input.
    runtime.shutdown_background();
    outcome.map(|()| true)
}
