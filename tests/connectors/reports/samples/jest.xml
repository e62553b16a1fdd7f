<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="1" errors="0" time="0.512">
  <testsuite name="Outer" errors="0" failures="1" skipped="1" time="0.271" tests="4">
    <testcase classname="Outer in works" name="Outer in works" time="0.002">
    </testcase>
    <testcase classname="Outer in breaks" name="Outer in breaks" time="0.004">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/ci/shop/src/cart.test.js:4:36)
    at new Promise (&lt;anonymous&gt;)
</failure>
    </testcase>
    <testcase classname=" top" name=" top" time="0.001">
    </testcase>
    <testcase classname=" later" name=" later" time="0">
      <skipped/>
    </testcase>
  </testsuite>
</testsuites>