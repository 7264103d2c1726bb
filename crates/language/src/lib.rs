//! Words to a plan, in Chinese and English.
