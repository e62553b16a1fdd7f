<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="1" errors="0" time="8.677996">
	<testsuite tests="4" failures="1" time="0.045000" name="example.com/m/pkg">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/m/pkg" name="TestFlaky" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestFlaky&#xA;    a_test.go:15: first try&#xA;--- FAIL: TestFlaky (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/m/pkg" name="TestA/sub_case" time="0.000000"></testcase>
		<testcase classname="example.com/m/pkg" name="TestA" time="0.000000"></testcase>
		<testcase classname="example.com/m/pkg" name="TestFlaky" time="0.000000"></testcase>
	</testsuite>
</testsuites>