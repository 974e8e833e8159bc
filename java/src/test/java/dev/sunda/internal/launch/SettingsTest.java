package dev.sunda.internal.launch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sunda.behaviour.harness.Device;
import dev.sunda.internal.Native;
import dev.sunda.internal.device.DeviceKind;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    @ParameterizedTest
    @CsvSource({
        "'', CPU", "'  ', CPU", "auto, CPU", "' Cpu ', CPU", "ptx, PTX", "PTX:12, PTX", "HSAIL, HSAIL", "jvm, JVM"
    })
    void deviceNames(String value, DeviceKind expected) {
        assertEquals(expected, Settings.parse(value, "false", "", "").kind());
        assertEquals(value.isBlank() || value.equals("auto"), Settings.parse(value, "false", "", "").isAuto());
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpu", "c pu", "cpu:0", "ptx:", "ptx:-1", "ptx:one", "ptx:99999999999"})
    void anUnknownDeviceListsTheValidOnes(String value) {
        assertEquals(
                "unknown value \"" + value + "\" for sunda.device; "
                        + "the valid ones are auto, cpu, ptx, ptx:N, hsail, jvm",
                assertThrows(IllegalArgumentException.class, () -> Settings.parse(value, "false", "", ""))
                        .getMessage());
    }

    @ParameterizedTest
    @CsvSource({"true, true", "' TRUE ', true", "'', true", "False, false", "'  ', false"})
    void strictValues(String value, boolean expected) {
        assertEquals(expected, Settings.parse("", value, "", "").strict());
    }

    @ParameterizedTest
    @ValueSource(strings = {"yes", "1", "ture"})
    void anUnknownBooleanListsTheValidOnes(String value) {
        assertEquals(
                "unknown value \"" + value + "\" for sunda.strict; the valid ones are true, false",
                assertThrows(IllegalArgumentException.class, () -> Settings.parse("", value, "", "")).getMessage());
    }

    @ParameterizedTest
    @CsvSource({"'', '', false", "cpu, '', true", "jvm, ' ', true", "ptx, ' JVM ', false", "auto, Portable, true"})
    void mathsIsTheJvmsUnlessADeviceIsNamed(String device, String math, boolean isPortable) {
        assertEquals(isPortable, (Settings.parse(device, "false", "", math).bits() & Native.PORTABLE_MATH) != 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"fast", "true"})
    void unknownMathsListsTheValidKinds(String value) {
        assertEquals(
                "unknown value \"" + value + "\" for sunda.math; the valid ones are jvm, portable",
                assertThrows(IllegalArgumentException.class, () -> Settings.parse("", "", "", value)).getMessage());
    }

    @ParameterizedTest
    @CsvSource({"'', false", "'  ', false", "auto, false", "copy, true", "' Copy ', true"})
    void objectsAreCopiedOnlyOnRequestAndTheRequestIsReadAtEachLaunch(String value, boolean copies) {
        Device.withProperty("sunda.objects", value,
                () -> assertEquals(copies, (Settings.current().bits() & Native.COPY_OBJECTS) != 0));
        assertEquals(0, Settings.current().bits() & Native.COPY_OBJECTS);
    }

    @ParameterizedTest
    @ValueSource(strings = {"in-place", "true"})
    void anUnknownWayWithObjectsListsTheValidOnes(String value) {
        Device.withProperty("sunda.objects", value, () -> assertEquals(
                "unknown value \"" + value + "\" for sunda.objects; the valid ones are auto, copy",
                assertThrows(IllegalArgumentException.class, Settings::current).getMessage()));
    }

    @ParameterizedTest
    @CsvSource({"'',", "'  ',", "' out/My Kernels ', out/My Kernels"})
    void theDumpDirectoryKeepsItsLetterCase(String value, String expected) {
        assertEquals(expected, Settings.parse("", "false", value, "").dumpDirectory());
    }
}
