package dev.sunda.internal.agent.jdk;

/** A stream's elements, gathered for an array, a list or a later stage. */
interface Node {}
