//! The arrays that stay on a card between launches.
