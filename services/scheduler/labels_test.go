package scheduler_test

import "testing"

func TestAConditionFindsALabelWithDotsBothWays(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.createWith("name: "+name+", labels: {example.com/team: ops}", everyMinute+`, when: "{{= sprig.dig('example', 'com/team', `+
			`'nobody', cronworkflow.labels) == 'ops' && cronworkflow.labels['example.com/team'] == 'ops' }}"`)
		until("1m")
		f.wantLedger("1m0s started")
	})
}
