// Package e2e holds the tests that run whole programs: under each version of
// nsys, under the recorder, and through the gonvtx command. They need Linux and cgo, and -short skips them all.
//
// harness_test.go has the parts that a test is made of:
//
//   - built compiles a program once for all tests. Most programs are in testdata, and command is gonvtx itself.
//   - A tool is a version of nsys, or the recorder. under runs a test under each of a set of tools, in parallel.
//   - A job is a program to run, with the exit status that it must end with.
//   - An outcome is what a job did. If a tool profiled the job, the outcome also has the report's timeline.
//
// A test of the library has its tool play a case of testdata/scenario. That program prints what it saw, in lines of
// "fact NAME VALUE", and the test holds the timeline against those facts. timeline_test.go reads the timeline with
// none of the command's code. A test of the command runs gonvtx as a job, and reads its output; command_test.go
// has the helpers for that. assert_test.go has the comparisons, and each other file has the tests of one topic.
//
// No test needs a GPU. Either ranges named "kernel" stand for its work, or the program loads the fake CUDA of
// package testenv. TestMain clears the variables that would turn the hooks on, and gives the tests their own
// cache of exports. The flag -long runs the load tests at full size.
package e2e
