//! The opcodes that a continuation adds to those it copies. A typed family is named by its `int` member.

pub const NOP: u8 = 0;
pub const ACONST_NULL: u8 = 1;
pub const ICONST_1: u8 = 4;
pub const LCONST_0: u8 = 9;
pub const SIPUSH: u8 = 17;
pub const LDC: u8 = 18;
pub const LDC_W: u8 = 19;
pub const LDC2_W: u8 = 20;
pub const ILOAD: u8 = 21;
pub const ILOAD_2: u8 = 28;
pub const ALOAD_0: u8 = 42;
pub const ALOAD_1: u8 = 43;
pub const LALOAD: u8 = 47;
pub const AALOAD: u8 = 50;
pub const ISTORE: u8 = 54;
pub const ASTORE_1: u8 = 76;
pub const POP: u8 = 87;
pub const DUP: u8 = 89;
pub const IADD: u8 = 96;
pub const IAND: u8 = 126;
pub const IINC: u8 = 132;
pub const L2I: u8 = 136;
pub const I2B: u8 = 145;
pub const I2C: u8 = 146;
pub const I2S: u8 = 147;
pub const IFEQ: u8 = 153;
pub const IFNE: u8 = 154;
pub const GOTO: u8 = 167;
pub const TABLESWITCH: u8 = 170;
pub const LOOKUPSWITCH: u8 = 171;
pub const ARETURN: u8 = 176;
pub const INVOKEVIRTUAL: u8 = 182;
pub const INVOKESTATIC: u8 = 184;
pub const INVOKEDYNAMIC: u8 = 186;
pub const NEWARRAY: u8 = 188;
pub const ATHROW: u8 = 191;
pub const CHECKCAST: u8 = 192;
pub const INSTANCEOF: u8 = 193;
pub const WIDE: u8 = 196;
pub const IFNULL: u8 = 198;
pub const GOTO_W: u8 = 200;

/// Ends a path that nothing takes, though the verifier cannot tell.
pub const DEAD_END: &[u8] = &[ACONST_NULL, ATHROW];
