//! What any caller may do: propose, watch and stop.

use crate::Lines;
use crate::socket::{Error, Socket};
use contracts::api::{
    CALLER_HEADER, CapabilityInfo, Challenge, Route, RouteQuery, Status, StopAnswer, StopRequest,
    Update, Utterance, ZoneOutline,
};
use contracts::{Envelope, Home, Receipt, code};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;
use std::time::Duration;

/// A quarter of the shortest lease that a bundled pack gives by default.
const RENEW_EVERY: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Client {
    socket: Socket,
    caller: &'static str,
}

impl Client {
    /// `caller` is the name under which the ledger records this client's requests.
    pub fn new(home: &Home, caller: &'static str) -> Result<Self, Error> {
        Ok(Self { socket: Socket::new(home.socket())?, caller })
    }

    /// The same connections, under another name in the ledger.
    pub fn named(&self, caller: &'static str) -> Self {
        Self { socket: self.socket.clone(), caller }
    }

    fn get(&self, segments: &[&str]) -> RequestBuilder {
        self.socket.request(Method::GET, segments)
    }

    fn post(&self, segments: &[&str]) -> RequestBuilder {
        self.socket.request(Method::POST, segments).header(CALLER_HEADER, self.caller)
    }

    pub async fn status(&self) -> Result<Status, Error> {
        self.socket.json(self.get(&["status"])).await
    }

    pub async fn capabilities(&self) -> Result<Vec<CapabilityInfo>, Error> {
        self.socket.json(self.get(&["capabilities"])).await
    }

    /// Submits, and renews the lease until the receipt comes. Dropping the future, like dying,
    /// has the action stopped.
    pub async fn run(&self, envelope: &Envelope) -> Result<Receipt, Error> {
        let submit = self
            .socket
            .unhurried(Method::POST, &["actions"])
            .query(&[("wait", "true"), ("renews", "true")])
            .header(CALLER_HEADER, self.caller)
            .json(envelope);
        let quarter_lease = envelope.lease_ttl_ms.map(|ms| Duration::from_millis(ms / 4));
        let period = quarter_lease.unwrap_or(RENEW_EVERY).min(RENEW_EVERY);
        let keep_renewing = async {
            loop {
                tokio::time::sleep(period).await;
                let renew = self.post(&["actions", &envelope.action_id, "renew"]);
                // A refusal means that the action has just ended, and its receipt is on the way.
                if let Err(Error::Broken(error)) = self.socket.send(renew).await
                    && error.is_timeout()
                {
                    return Error::Broken(error);
                }
            }
        };
        tokio::select! {
            receipt = self.socket.json(submit) => receipt,
            silence = keep_renewing => Err(silence),
        }
    }

    /// Waits for the receipt of an action submitted earlier. `None` if there is no such action.
    pub async fn receipt(&self, action_id: &str) -> Result<Option<Receipt>, Error> {
        let request = self.socket.unhurried(Method::GET, &["actions", action_id]);
        if_found(self.socket.json(request.query(&[("wait", "true")])).await)
    }

    /// The next receipts that are not CHECKED. `None` if the ledger does not know `after`.
    pub async fn outcomes(
        &self,
        after: Option<&str>,
        wait: bool,
    ) -> Result<Option<Vec<Receipt>>, Error> {
        let path = &["outcomes"];
        let request = if wait { self.socket.unhurried(Method::GET, path) } else { self.get(path) };
        if_found(
            self.socket.json(request.query(&[("after", after)]).query(&[("wait", wait)])).await,
        )
    }

    /// `None` if the map shows no such way.
    pub async fn route(&self, body_id: &str, query: RouteQuery) -> Result<Option<Route>, Error> {
        if_found(self.socket.json(self.post(&["bodies", body_id, "route"]).json(&query)).await)
    }

    /// The newest receipts of a body, newest first.
    pub async fn receipts(&self, body_id: &str, limit: usize) -> Result<Vec<Receipt>, Error> {
        let query = [("body_id", body_id), ("limit", &limit.to_string())];
        self.socket.json(self.get(&["receipts"]).query(&query)).await
    }

    pub async fn cancel(&self, action_id: &str) -> Result<(), Error> {
        self.socket.send(self.post(&["actions", action_id, "cancel"])).await.map(drop)
    }

    /// Stops one body, or all. An emergency stop also latches.
    pub async fn stop(&self, body_id: Option<&str>, emergency: bool) -> Result<StopAnswer, Error> {
        let request = StopRequest { body_id: body_id.map(String::from) };
        let endpoint = if emergency { "estop" } else { "stop" };
        self.socket.json(self.post(&[endpoint]).json(&request)).await
    }

    pub async fn map_png(&self, body_id: &str) -> Result<Vec<u8>, Error> {
        let response = self.socket.send(self.get(&["bodies", body_id, "map.png"])).await?;
        Ok(response.bytes().await?.into())
    }

    pub async fn zones(&self, body_id: &str) -> Result<Vec<ZoneOutline>, Error> {
        self.socket.json(self.get(&["bodies", body_id, "zones"])).await
    }

    /// One of the read-only questions under `/v1/audit/`. An export's body arrives as it is read.
    pub async fn audit(&self, question: &str, query: Option<&str>) -> Result<Response, Error> {
        let (http, request) =
            self.socket.unhurried(Method::GET, &["audit", question]).build_split();
        let mut request = request?;
        request.url_mut().set_query(query);
        self.socket.send(RequestBuilder::from_parts(http, request)).await
    }

    /// The ledger's latest signed checkpoint, to pass on as it is.
    pub async fn checkpoint(&self) -> Result<Value, Error> {
        self.socket.json(self.get(&["checkpoint"])).await
    }

    /// The signed answer to a witness, to pass on as it is.
    pub async fn attestation(&self, challenge: &Challenge) -> Result<Value, Error> {
        self.socket.json(self.get(&["attestation"]).query(challenge)).await
    }

    /// Publishes a reply on `/robot_say`, where the body's settings relay chat.
    pub async fn say(&self, body_id: &str, text: &str) -> Result<(), Error> {
        let request = self.post(&["bodies", body_id, "say"]).json(&Utterance { text: text.into() });
        self.socket.send(request).await.map(drop)
    }

    /// With `scene`, laser scans and planned paths come too.
    pub async fn updates(&self, scene: bool) -> Result<Lines<Update>, Error> {
        let request = self.socket.unhurried(Method::GET, &["updates"]).query(&[("scene", scene)]);
        Ok(Lines::new(self.socket.send(request).await?))
    }
}

fn if_found<T>(answer: Result<T, Error>) -> Result<Option<T>, Error> {
    match answer {
        Err(Error::Refused(problem)) if problem.error_code == code::NOT_FOUND => Ok(None),
        answer => answer.map(Some),
    }
}
