"""The names of the standard library."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ERRORS = _words("Error EvalError RangeError ReferenceError SyntaxError TypeError URIError")
# Calling these or their methods is not an effect in itself, so no difference rests on one.
GLOBALS = ERRORS | _words("""
    AggregateError Array ArrayBuffer BigInt BigInt64Array BigUint64Array Boolean DataView Date
    Float32Array Float64Array Function Int16Array Int32Array Int8Array Intl JSON Map Math Number
    Object Promise Proxy Reflect RegExp Set String Symbol Uint16Array Uint32Array Uint8Array
    Uint8ClampedArray WeakMap WeakRef WeakSet decodeURI decodeURIComponent encodeURI
    encodeURIComponent escape globalThis isFinite isNaN parseFloat parseInt unescape
""")
HOST_HELPERS = _words("""
    Buffer TextDecoder TextEncoder URL URLSearchParams atob btoa require structuredClone
""")
# These give a boolean and change nothing.
QUESTIONS = _words("""
    Array.isArray ArrayBuffer.isView Number.isFinite Number.isInteger Number.isNaN
    Number.isSafeInteger Object.is isFinite isNaN
""")

STRING_METHODS = _words("""
    charAt charCodeAt codePointAt endsWith localeCompare match matchAll normalize padEnd padStart
    repeat replace replaceAll search split startsWith substr substring toLocaleLowerCase
    toLocaleUpperCase toLowerCase toUpperCase trim trimEnd trimLeft trimRight trimStart
""")
ARRAY_METHODS = _words("""
    copyWithin every fill filter find findIndex findLast findLastIndex flat flatMap forEach join map
    pop push reduce reduceRight reverse shift some sort splice toReversed toSorted toSpliced unshift
""")
SEQUENCE_METHODS = _words("at concat includes indexOf lastIndexOf slice")
# Every object has these, so they are no plain fields.
INHERITED = _words("""
    __proto__ constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString
    valueOf
""")
OTHER_METHODS = INHERITED | _words("""
    add apply bind call catch clear delete entries exec finally get getDate getDay getFullYear
    getHours getMinutes getMonth getSeconds getTime has keys set subarray test then toExponential
    toFixed toISOString toJSON toPrecision values
""")
METHODS = STRING_METHODS | ARRAY_METHODS | SEQUENCE_METHODS | OTHER_METHODS
