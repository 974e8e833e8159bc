/** What users can see of launches: counters, Flight Recorder's events and explanations. */
package dev.sunda.internal.report;
