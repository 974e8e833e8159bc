package dev.sunda.kit;

/**
 * What the driver says of its first card.
 *
 * @param library the driver's file
 */
record Card(String name, String capability, String cudaVersion, String library) {
    /** Reads what {@code run_peer} prints when it is given a driver alone. */
    static Card from(Outcome probe) {
        return new Card(probe.fact("name"), probe.fact("capability"), probe.fact("cuda"), probe.fact("library"));
    }

    boolean isSimulator() {
        return name.contains("Simulator");
    }

    /** The line that opens every result. */
    String source() {
        return (isSimulator() ? "SIMULATOR, no GPU ran this: " : "REAL CARD: ")
                + name + ", compute capability " + capability + ", driver for CUDA " + cudaVersion;
    }
}
