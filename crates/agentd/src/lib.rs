//! Chat, missions, models and the web page.
