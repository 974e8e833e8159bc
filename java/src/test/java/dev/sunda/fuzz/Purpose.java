package dev.sunda.fuzz;

/** The test that a program is written for. One seed gives each of them another program. */
public enum Purpose {
    NAMED_DEVICES,
    DEFAULT_SETTINGS,
    /** Each has objects, and lingers here and there while it holds them. */
    COLLECTIONS
}
