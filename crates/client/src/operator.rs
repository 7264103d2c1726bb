//! What only the operator may do.

use crate::socket::{Error, Socket};
use contracts::Home;
use contracts::operator::{Desk, Login, Order, Session};
use reqwest::Method;

pub struct OperatorClient {
    socket: Socket,
    token: String,
}

impl OperatorClient {
    /// With the token that rosclawd leaves in a home that is only simulated.
    pub fn with_token(home: &Home, token: String) -> Result<Self, Error> {
        Ok(Self { socket: Socket::new(home.admin_socket())?, token })
    }

    pub async fn log_in(home: &Home, login: &Login) -> Result<Self, Error> {
        let socket = Socket::new(home.admin_socket())?;
        let request = socket.request(Method::POST, &["operator", "login"]).json(login);
        let Session { token } = socket.json(request).await?;
        Ok(Self { socket, token })
    }

    pub async fn desk(&self) -> Result<Desk, Error> {
        let request = self.socket.request(Method::GET, &["operator", "desk"]);
        self.socket.json(request.bearer_auth(&self.token)).await
    }

    /// Returns once the order is in the ledger.
    pub async fn order(&self, order: &Order) -> Result<Desk, Error> {
        let request = self.socket.request(Method::POST, &["operator", "orders"]).json(order);
        self.socket.json(request.bearer_auth(&self.token)).await
    }
}
