# shellcheck shell=bash
# The workloads and the oracle, on the reference core. A search stops at its first finding, so
# its duration is only a bound.

# expect_caught FAULT INVARIANT WORKLOAD [FLAG...]
expect_caught() {
	expect_exit 1 rdmatorture run "$3" --fault "$1" --duration 5m --stop-at-first --seed 1 \
		--out "$1" "${@:4}"
	expect_json "$1/summary.json" "any(.findings[]; .invariant == \"$2\")"
}

test_core_is_clean_and_every_race_overlaps_in_every_build() {
	expect_exit 0 rdmatorture run --sanitizer none,thread,address --duration 4s --seed 1 --out out
	expect_json out/summary.json '.findings == [] and (.runs | length >= 3 * 14)'
	expect_json out/summary.json 'all(.runs[]; .verdict == "pass" and .overlaps > 0)'
}

test_core_is_clean_with_few_odd_and_many_threads() {
	for threads in 2 3 64; do
		expect_exit 0 rdmatorture run --threads "$threads" --duration 1s --seed 1 --out "$threads"
	done
}

test_random_timing_races_too() {
	expect_exit 0 rdmatorture run unanswered-connect --timing random --duration 200ms --out out
	expect_json out/summary.json '.runs[0].overlaps > 0'
}

test_free_running_threads_catch_the_classic_faults() {
	expect_caught destroy-skips-wait callback-after-destroy destroy-vs-callback
	expect_output 'racer-.*destroy returns 0'
	expect_output 'cm-event.*\*\*\* callback-after-destroy'
	expect_caught unregister-drops-sends lost-completion unregister-vs-send
	expect_caught cancel-drops-qp-reference duplicate-completion cancel-vs-complete
	expect_caught response-matches-cancelled response-after-cancel cancel-vs-response
}

test_sanitizers_are_a_second_witness() {
	for sanitizer in thread address; do
		expect_exit 1 rdmatorture run destroy-vs-callback --fault destroy-skips-wait \
			--sanitizer "$sanitizer" --duration 2s --seed 1 --out "$sanitizer"
		expect_json "$sanitizer/summary.json" \
			'any(.findings[].signature; test("^(data-race|memory-error):.*read_context"))'
	done
}

test_hang_shows_each_threads_stack_and_what_it_waits_for() {
	expect_caught destroy-waits-for-itself hang destroy-vs-callback
	cat destroy-waits-for-itself/findings/hang-*/stacks.txt >output
	expect_output '^thread r.*: waiting for .*(cq|endpoint) [0-9]'
	expect_output '^thread cm-event'
	expect_output 'rdt_channel_wait_for_callback .*lib/core/channel\.c:[0-9]+'
}

test_a_hang_under_thread_sanitizer_is_not_also_a_thread_leak() {
	expect_exit 1 rdmatorture run connect-vs-destroy --fault discarded-event-counted \
		--sanitizer thread --threads 8 --duration 5m --stop-at-first --out out
	expect_json out/summary.json '[.findings[].invariant] | unique == ["hang"]'
}

test_leaked_descriptors_and_threads_are_findings() {
	# shellcheck source=tests/tools/stand-in.sh
	source "$TOP/tests/tools/stand-in.sh"
	stand_in <<<"export LD_PRELOAD='$BUILD/tests/tools/leak.so'"
	start_run cancel-vs-complete --duration 5m --out out
	await grep -q leak:core:threads out/events.jsonl
	kill -INT "$run"
	expect_run_exit 1
	expect_json out/summary.json \
		'[.findings[].signature] == ["leak:core:descriptors", "leak:core:threads"]'
}

test_selftest_catches_every_fault_and_so_trips_every_invariant() {
	expect_exit 0 rdmatorture selftest --duration 2m --out out
	rdmatorture list faults --json >faults.json
	expect_json faults.json 'length >= 30 and all(.[]; .invariants | length <= 3)'
	expect_output "^$(jq length faults.json) of $(jq length faults.json) faults were caught"
	for invariant in $(rdmatorture list invariants --json | jq -r '.[].name'); do
		[[ $invariant =~ ^(data-race|kernel-report)$ ]] || expect_output " caught .* $invariant "
	done
}

test_selftest_fails_on_a_miss() {
	# shellcheck source=tests/tools/stand-in.sh
	source "$TOP/tests/tools/stand-in.sh"
	# shellcheck disable=SC2016
	stand_in <<<'set -- $(sed "s/--fault [^ ]*//" <<<"$*")'
	expect_exit 1 rdmatorture selftest destroy-skips-wait --free-running --duration 100ms
	expect_output '^destroy-skips-wait +MISSED'
	expect_exit 2 rdmatorture selftest destroy-skip-wait
	expect_output 'did you mean destroy-skips-wait'
}
