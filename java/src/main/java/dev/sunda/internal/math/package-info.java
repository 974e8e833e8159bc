/** The maths library that kernels call, written in Java so that one source serves every device. */
package dev.sunda.internal.math;
