/** Runs an ordinary Java lambda on every SIMD lane and core. Start at {@link dev.sunda.Sunda}. */
module dev.sunda {
    requires static java.instrument;
    requires static jdk.jfr;

    exports dev.sunda;
    exports dev.sunda.hsail;
    exports dev.sunda.ptx;
    exports dev.sunda.internal.agent to java.instrument;
}
