// Each public function is a case of KotlinTest: it returns a lambda whose item i writes out[i].

import java.util.function.IntConsumer
import kotlin.math.abs
import kotlin.math.sqrt

fun rangesAndWhen(out: LongArray) = IntConsumer { i ->
    outer@ for (a in i % 9 downTo 0 step 2) {
        for (b in 1 until a) {
            if (a * b == 12) continue@outer
            out[i] = out[i] * 3 + when (b) {
                1, 2 -> a
                in 3..5 -> abs(b - i)
                else -> break@outer
            }
        }
    }
    out[i] += ((i.toUInt() - 50u) / 7u).toLong() + i.coerceIn(10, 90)
}

private data class Vector(val x: Double, val y: Double = 1.0) {
    operator fun plus(other: Vector) = Vector(x + other.x, y + other.y)
    operator fun times(factor: Double) = copy(x = x * factor)
    val length get() = sqrt(x * x + y * y)
}

fun dataClasses(out: LongArray): IntConsumer {
    val points = Array(out.size) { Vector(it / 7.0) }
    return IntConsumer { i ->
        var sum = Vector(0.5)
        repeat(i % 4) { sum += points[i] * it.toDouble() }
        val (x, y) = sum
        out[i] = (sum.length + x - y).toRawBits() + sum.hashCode() + if (sum == Vector(0.5)) 1 else 0
    }
}

private enum class Sign { PLUS, MINUS }

private sealed interface Term {
    object Index : Term
    class Constant(val value: Int) : Term
    class Sum(val sign: Sign, val left: Term, val right: Term) : Term
}

private fun Term.at(i: Int): Int = when (this) {
    Term.Index -> i
    is Term.Constant -> value
    is Term.Sum -> when (sign) {
        Sign.PLUS -> left.at(i) + right.at(i)
        Sign.MINUS -> left.at(i) - right.at(i)
    }
}

fun sealedClassesAndRecursion(out: LongArray): IntConsumer {
    val inner = Term.Sum(Sign.MINUS, Term.Constant(7), Term.Index)
    val terms = listOf(Term.Index, inner, Term.Sum(Sign.PLUS, inner, inner), Term.Constant(3))
    return IntConsumer { i -> out[i] = terms[i % terms.size].at(i).toLong() }
}

private tailrec fun gcd(a: Int, b: Int): Int = if (b == 0) a else gcd(b, a % b)

private fun twice(action: (Int) -> Unit) {
    action(1)
    action(2)
}

fun closuresOverVariables(out: LongArray) = IntConsumer { i ->
    var total = gcd(i, 60).toLong()
    twice { total = total * 1000 + it * i }
    out[i] = total
}

fun collectionsAndNulls(out: LongArray): IntConsumer {
    val words = arrayListOf("one", null, "three", "\u03b1\u03b2")
    val prices = hashMapOf("one" to 1, "three" to 300)
    return IntConsumer { i ->
        val squares = IntArray(i % 6) { it * it + i }
        val word = words[i % words.size]
        val (length, price) = (word?.length ?: -1) to (prices[word] ?: 0)
        out[i] = squares.fold(0L) { sum, v -> sum * 5 + v } + length * price + words.count { it != null && 'e' in it }
    }
}

fun throwsFromRequire(out: LongArray) = IntConsumer { i ->
    out[i]++
    require(i != 150) { "item $i after ${out[i]}" }
    out[i] += 2
}
