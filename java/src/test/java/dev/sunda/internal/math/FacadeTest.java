package dev.sunda.internal.math;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The compiler matches by name and descriptor, so a method with a wrong one would silently go unused. */
class FacadeTest {
    private static final Set<String> WITHOUT_NAMESAKE = Set.of("remainder", "random");

    @Test
    void everyMethodStandsInForOneInMath() throws NoSuchMethodException {
        for (Method method : DeviceMath.class.getDeclaredMethods()) {
            if (Modifier.isPublic(method.getModifiers()) && !WITHOUT_NAMESAKE.contains(method.getName())) {
                Method namesake = Math.class.getMethod(method.getName(), method.getParameterTypes());
                assertEquals(namesake.getReturnType(), method.getReturnType(), method.toString());
                assertTrue(Modifier.isStatic(method.getModifiers()), method.toString());
            }
        }
    }
}
