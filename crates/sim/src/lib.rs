//! A simulated Nav2 robot behind a rosbridge socket.
