# shellcheck shell=bash

LOGS=$TOP/tests/unit/logs

know_the_warning() {
	cat >known.ini <<-EOF
		[thing-state]
		signature = kernel-report:siw:warning in rdma_warn<rdma_misdeed_commit
		workloads = listener-destroy, mixed
		kernel    = $1
		reason    = a thing is in the wrong state
		reference = the tests
	EOF
}

# misbehave SANITIZER STEP...: leaves the report in ./raw as a worker would print it.
misbehave() {
	cp "$BUILD/tests/capture/misbehave-$1" "a (b) c"
	ASAN_OPTIONS=symbolize=0 TSAN_OPTIONS="symbolize=0 stack_trace_format='    #%n %p %F %L'" \
		"./a (b) c" "${@:2}" 2>raw && fail "the sanitizer saw nothing"
	! grep -q deliver raw || fail "the report is symbolised already"
}

test_a_quoted_mail_on_standard_input() {
	{ echo "Hi, I hit this:" && sed 's/^/> /; s/$/\r/' "$LOGS/captured/6.12/fenced.log"; } >mail
	expect_exit 1 rdmatorture triage <mail
	expect_output '^Signature: .*:use-after-free in rdma_thing_touch, freed in rdma_thing_destroy$'
	expect_output '^Known: +no$'
	expect_output '^Try: +rdmatorture run .*--kernel kasan'
}

test_a_known_report_gets_its_own_workloads() {
	know_the_warning 6.12
	expect_exit 0 rdmatorture triage --known known.ini "$LOGS/captured/6.12/warn.log"
	expect_output '^Known: +yes, as thing-state'
	expect_output 'run listener-destroy mixed --stack siw'
}

test_a_known_signature_on_another_kernel_is_new() {
	know_the_warning 6.1
	expect_exit 1 rdmatorture triage --known known.ini "$LOGS/captured/6.12/warn.log"
	expect_output '^Known: +not on 6\.12\.[^ ]*, but as thing-state'
}

test_the_functions_choose_stack_and_workloads() {
	expect_exit 1 rdmatorture triage "$LOGS/composed/kasan-decoded.log"
	expect_output 'run connect-vs-destroy destroy-vs-callback accept-vs-destroy --stack siw --kernel kasan'
}

test_every_suggested_workload_exists() {
	local name names

	rdmatorture list workloads --json >workloads.json
	names=$(sed -n '/^} leads/,/^};/p' "$TOP/harness/logs/suspects.c" | grep -oE '[a-z]+(-[a-z]+)+')
	for name in $names; do
		expect_json workloads.json "any(.name == \"$name\")"
	done
}

test_logs_without_a_finding() {
	expect_exit 2 rdmatorture triage "$LOGS/captured/6.12/sysrq.log"
	expect_output 'no kernel or sanitizer report'
	expect_exit 2 rdmatorture triage missing.log
	expect_output 'missing.log: No such file'
	expect_exit 2 rdmatorture triage .
	expect_exit 2 rdmatorture triage --symbols missing "$LOGS/captured/6.12/warn.log"
	expect_exit 99 rdmatorture triage "$LOGS/captured/user/asan-no-shadow.log"
	expect_output 'ulimit -v'
}

test_raw_stacks_get_inlined_functions_and_lines() {
	local line

	line=$(grep -n 'counter += amount' "$TOP/tests/capture/misbehave.c" | cut -d: -f1)
	misbehave address destroy deliver
	expect_exit 1 rdmatorture triage raw
	expect_output "^ +counter_add +tests/capture/misbehave.c:$line$"
	expect_output 'heap-use-after-free in counter_add<deliver, freed in counter_destroy<take_step$'

	misbehave thread deliver reset
	expect_exit 1 rdmatorture triage raw
	expect_output 'race in counter_add<deliver and reset<take_step$'
}

test_a_stripped_rebuilt_or_missing_program_gives_no_wrong_names() {
	misbehave address destroy deliver
	strip --strip-debug "a (b) c"
	expect_exit 1 rdmatorture triage raw
	expect_output 'heap-use-after-free in deliver<take_step, freed in counter_destroy<take_step$'

	cp "$BUILD/tests/capture/misbehave-thread" "a (b) c"
	expect_exit 1 rdmatorture triage raw
	expect_output 'heap-use-after-free in a \(b\) c, '

	rm "a (b) c"
	mkfifo "a (b) c"
	expect_exit 1 timeout 60 rdmatorture triage raw
	expect_output 'heap-use-after-free in a \(b\) c, '
}

# A module is a relocatable object, and a vmlinux an executable.
test_kernel_frames_get_source_lines() {
	local size

	printf '%s\n' 'void elsewhere(void);' 'void rxe_work(void) { elsewhere(); elsewhere(); }' \
		'void elsewhere(void) {}' >driver.c
	mkdir -p tree/drivers
	cc -g -c driver.c -o tree/drivers/rdma-rxe.ko
	cc -g -nostdlib -static -e rxe_work driver.c -o tree/vmlinux
	size=$(nm -S tree/vmlinux | awk '$4 == "rxe_work" { print $2 }')

	for frame in "0x5/0x$size [rdma_rxe]" "0x5/0x$size"; do
		printf 'BUG: bad\nCall Trace:\n rxe_work+%s\n' "$frame" >log
		expect_exit 1 rdmatorture triage --symbols tree log
		expect_output '^ +rxe_work +driver.c:2$'
	done

	cp -r tree 'a tree, copied'
	expect_exit 1 rdmatorture triage --symbols 'a tree, copied' log
	expect_output '^ +rxe_work +driver.c:2$'

	printf 'BUG: bad\nCall Trace:\n rxe_work+0x5/0x400\n' >log
	expect_exit 1 rdmatorture triage --symbols tree log
	expect_no_output 'driver.c'
}
