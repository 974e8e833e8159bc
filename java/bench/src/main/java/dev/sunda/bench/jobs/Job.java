package dev.sunda.bench.jobs;

/** A whole job, which may launch many times. Its input is made with it, and each run starts from that input. */
public interface Job {
    /** Returns a primitive array, or an array of them, which must be the same whatever the engine. */
    Object run(Engine engine);

    /** The relative difference from the stream's result that is allowed. */
    default double tolerance() {
        return 0;
    }
}
