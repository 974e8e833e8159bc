/** The kinds of device, each GPU's driver, and the arrays that are resident on a GPU. */
package dev.sunda.internal.device;
