//! Partial escape analysis: objects stay virtual until they escape, and are then allocated on the device.

pub mod allocation;
pub mod locks;
pub mod merges;
pub mod regions;
pub mod virtual_objects;
