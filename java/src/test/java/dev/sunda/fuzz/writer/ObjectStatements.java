package dev.sunda.fuzz.writer;

import static dev.sunda.behaviour.harness.Primitive.BOOLEAN;
import static dev.sunda.fuzz.writer.Kind.ANY;
import static dev.sunda.fuzz.writer.Kind.FUNCTION;
import static dev.sunda.fuzz.writer.Kind.MAYBE;
import static dev.sunda.fuzz.writer.Kind.OWN;
import static dev.sunda.fuzz.writer.Kind.SCRATCH;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Dice;
import dev.sunda.fuzz.writer.Scope.Local;
import java.util.List;

/** Writes the statements that assign, link, call, keep and throw objects, a line each. */
final class ObjectStatements {
    private final Dice dice;
    private final Scope scope;
    private final Expressions expressions;
    private final References references;

    ObjectStatements(Dice dice, Scope scope, Expressions expressions) {
        this.dice = dice;
        this.scope = scope;
        this.expressions = expressions;
        references = expressions.references;
    }

    String any() {
        return switch (dice.below(12)) {
            case 0, 1 -> declaration();
            case 2, 3, 4 -> assignment();
            case 5, 6 -> fieldStore();
            case 7 -> references.plain(OWN) + ".next = " + references.of(MAYBE) + ";";
            case 8 -> escape();
            default -> "h = mix(h, " + call() + ");";
        };
    }

    String declaration() {
        Kind kind = Kind.draw(dice);
        if (kind == FUNCTION && dice.oneIn(2)) return closure();
        String value = references.of(kind);
        return kind.type + " " + scope.declare(kind).name() + " = " + value + ";";
    }

    /** Captures copies, since any variable may be assigned later. */
    private String closure() {
        String value = scope.freshName("x"), object = scope.freshName("x"), array = scope.freshName("x");
        String copies = "int %s = %s; A %s = %s; int[] %s = %s; ".formatted(
                value, references.value(), object, references.of(OWN), array, references.plain(SCRATCH));
        String body = dice.pick("v ^ %1$s", "%2$s.apply(v + %1$s)", "%2$s.intField += v", "%3$s[0] += v * %1$s");
        String name = scope.declare(FUNCTION).name();
        return copies + "Op " + name + " = v -> " + body.formatted(value, object, array) + ";";
    }

    private String assignment() {
        if (scope.objects.isEmpty()) return declaration();
        Local target = dice.pick(scope.objects);
        // Functions that wrap each other in a loop would nest without bound.
        String value = target.kind() == FUNCTION ? references.plain(FUNCTION) : references.of(target.kind());
        return target.name() + " = " + value + ";";
    }

    private String fieldStore() {
        Primitive type = scope.classes.typeOfAField();
        String operator = dice.oneIn(4) ? " = " : type == BOOLEAN ? " ^= " : " += ";
        String place = dice.oneIn(4) ? references.of(OWN) + "." + Classes.field(type) : references.ownPlace(type);
        return place + operator + expressions.of(type, dice.shape(), 1) + ";";
    }

    private String escape() {
        if (dice.oneIn(3)) return scope.use(Capture.OWN_OBJECTS) + "[i] = " + references.of(OWN) + ";";
        Kind kind = dice.pick(List.of(OWN, OWN, MAYBE, MAYBE, ANY, SCRATCH, Kind.OBJECT));
        return "%s[2 * i + %d] = %s;".formatted(scope.use(Capture.KEPT), dice.below(2), references.of(kind));
    }

    /** @param mayFail whether an array may be given an object of the wrong class */
    String table(boolean mayFail) {
        String table = scope.freshName("x"), own = references.of(OWN);
        if (mayFail && dice.oneIn(3)) {
            return """
                    A[] # = new A[1]; ((Object[]) #)[0] = i >= %s ? %s : %s; \
                    if (#[0] != null && #[0].next != null) h = mix(h, #[0].next.digest());"""
                    .formatted(expressions.victim(), references.plain(Kind.OBJECT), own).replace("#", table);
        }
        if (dice.oneIn(6)) return scope.use(Capture.OWN_ROWS) + "[i] = " + references.of(SCRATCH) + ";";
        String old = scope.use(Capture.OWN_PAIRS) + "[i]";
        String pair = dice.pick(old, old, old + ".clone()", "{" + references.plain(OWN) + ", new A(h, null)}");
        String use = dice.pick("#[h & 1] = OWN;", "#[0] = #[1]; #[1] = OWN;", "#[i & 1].next = OWN;", old + " = #;");
        return ("A[] # = " + pair + "; " + use + " h = mix(h, #[" + dice.pick("0", "i & 1", "h & 1") + "].apply(h));")
                .replace("#", table).replace("OWN", own);
    }

    private String call() {
        return switch (dice.below(8)) {
            case 0 -> references.of(ANY) + ".fold(" + expressions.small(dice.shape()) + ")";
            case 1, 2 -> references.of(ANY) + ".peek(" + references.value() + ")";
            case 3, 4 -> references.of(FUNCTION) + dice.pick(".apply(", ".apply(", ".twice(") + "h)";
            default -> references.of(OWN) + ".apply(" + references.value() + ")";
        };
    }

    String throwIf(String condition) {
        return "if (i >= %s && (%s)) throw new Failure(h, %s);"
                .formatted(expressions.victim(), condition, references.plain(OWN));
    }

    /** Serves programs without objects too. */
    String handBack() {
        return "if (i == " + scope.use(Capture.LEAVER) + ") h = onJvm(h);";
    }
}
