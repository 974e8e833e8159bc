/** Reductions and scans, as jobs of several launches that combine values in one fixed order. */
package dev.sunda.internal.reduce;
