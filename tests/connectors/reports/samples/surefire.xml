<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report-3.0.xsd" version="3.0" name="com.shop.CartTest" time="0.116" tests="2" errors="0" skipped="0" failures="1">
  <testcase name="broken" classname="com.shop.CartTest" time="0.202">
    <failure message="expected: &lt;1&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <1> but was: <2>
	at com.shop.CartTest.broken(CartTest.java:8)
]]></failure>
    <rerunFailure message="expected: &lt;1&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError">
      <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: expected: <1> but was: <2>
	at com.shop.CartTest.broken(CartTest.java:8)
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="each(int)[1]" classname="com.shop.CartTest" time="0.1"/>
  <testcase name="flaky" classname="com.shop.CartTest" time="0.015">
    <flakyFailure message="first try ==&gt; expected: &lt;true&gt; but was: &lt;false&gt;" type="org.opentest4j.AssertionFailedError">
      <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: first try ==> expected: <true> but was: <false>
	at com.shop.CartTest.flaky(CartTest.java:7)
]]></stackTrace>
    </flakyFailure>
  </testcase>
</testsuite>