//! Standard input and output, for a host that starts `rosclaw mcp`.

use crate::PlaceSource;
use crate::server::{CALLER, Server};
use anyhow::Result;
use contracts::Home;
use futures_util::FutureExt;
use rmcp::service::{RxJsonRpcMessage, ServerInitializeError, TxJsonRpcMessage};
use rmcp::transport::{Transport, async_rw::AsyncRwTransport};
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::watch;

/// Serves until standard input ends or `shutdown` does, and cancels what still runs.
pub async fn serve_stdio(
    home: &Home,
    places: PlaceSource,
    shutdown: impl Future + Send + 'static,
) -> Result<()> {
    let closing = watch::Sender::new(false);
    let signalled = closing.clone();
    tokio::spawn(shutdown.map(move |_| signalled.send_replace(true)));
    let server = Server::new(home, client::Client::new(home, CALLER)?, places, closing.subscribe());
    let inner = AsyncRwTransport::new_server(tokio::io::stdin(), tokio::io::stdout());
    match server.announcing_changes().serve(Watched { inner, closing }).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        running => Ok(running?.waiting().await.map(drop)?),
    }
}

/// Tells the calls at once that input has ended. rmcp would let them run on for seconds.
struct Watched<T> {
    inner: T,
    closing: watch::Sender<bool>,
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Watched<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        let mut closing = self.closing.subscribe();
        let message = tokio::select! {
            message = self.inner.receive() => message,
            _ = closing.wait_for(|closing| *closing) => None,
        };
        if message.is_none() {
            self.closing.send_replace(true);
        }
        message
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
