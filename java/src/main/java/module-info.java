/** Runs an ordinary Java lambda on every SIMD lane and core. Start at {@link dev.sunda.Sunda}. */
module dev.sunda {
    exports dev.sunda;
    exports dev.sunda.hsail;
    exports dev.sunda.ptx;
}
