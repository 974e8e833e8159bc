package dev.sunda.behaviour.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** As {@link OnEveryDevice}, for a test with objects: the CPU uses them in place, and then copies them. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "{displayName} on {0}")
@MethodSource("dev.sunda.behaviour.harness.Device#inEachWay")
public @interface InEachWay {}
