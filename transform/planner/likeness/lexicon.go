package likeness

import "strings"

// The weights of words that say less than others. All others weigh 1.
const (
	fillerWeight = 0.15
	commonWeight = 0.4
	vagueWeight  = 0.55
)

// sense places a word in the lists below. Each bit stands for one line of a list.
type sense struct {
	synonyms, subjects uint64
	poles              [2]uint64
}

func (s sense) known() bool { return s != sense{} }

// abbreviations holds those that are too short or too irregular to be found by rule.
var abbreviations = pairsOf(`
	acct:account addr:address amt:amount attr:attribute avg:average bal:balance cat:category ccy:currency cd:code
	cfg:configuration cnt:count conf:configuration config:configuration ctx:context cust:customer db:database
	dept:department desc:description dest:destination dir:directory dst:destination dt:date dur:duration err:error
	id:identifier idx:index img:image info:information lang:language lat:latitude len:length lng:longitude loc:location
	lon:longitude max:maximum min:minimum millis:milliseconds ms:milliseconds msec:milliseconds msg:message
	milli:milliseconds nano:nanoseconds micro:microseconds
	nanos:nanoseconds ns:nanoseconds micros:microseconds nbr:number nm:name no:number nr:number num:number org:organization
	param:parameter pct:percent prev:previous pwd:password qty:quantity ref:reference req:request resp:response
	rsp:response sec:seconds seq:sequence src:source stat:statistic tel:telephone ts:timestamp tx:transaction
	txn:transaction tz:timezone usr:user val:value ver:version yr:year`)

const fillerWords = `a an and are as at be by for from has if in is it its of on or per that the this to was which with`

const vagueWords = `id name type kind value data info code status state key time timestamp date count number flag list
	text string description version index size enabled total item field detail record event
	seconds milliseconds microseconds nanoseconds utc unix epoch bytes`

// synonymLines holds words that people swap for one another when they rename a field.
const synonymLines = `quantity count number total units
	amount total sum value
	price cost fee charge amount rate
	size length count capacity
	time timestamp date datetime at when instant on epoch
	duration elapsed latency interval period span
	id key uuid guid uid reference number code
	name title label caption
	type kind category class mode variant
	status state phase stage result outcome
	description summary comment note remark text detail message
	body content payload data value text
	error failure fault exception
	reason cause
	user customer client account member buyer
	vendor supplier seller merchant provider
	author creator owner
	phone telephone mobile cell
	email mail
	zip postal postcode zipcode
	url uri link href endpoint address path
	ip address host hostname
	location position place coordinates
	region area zone territory
	state province
	city town
	company organization employer business
	product item article sku
	start begin first from since open
	end finish stop complete last until close done
	create insert add register
	update modify change edit
	delete remove drop
	enabled active on allow
	source origin sender from
	destination target recipient receiver to sink
	tag label annotation
	attribute property metadata parameter option
	configuration setting option preference
	argument parameter input
	response reply result output
	version revision
	average mean
	maximum limit upper highest peak
	minimum lower lowest
	index position offset ordinal sequence rank
	image picture photo avatar
	last family surname
	first given forename
	gender sex
	language locale
	speed velocity
	percent percentage ratio fraction rate
	cancelled canceled void aborted revoked
	success ok succeeded done completed
	unknown unspecified undefined unset none
	pending waiting queued
	severity level priority
	directory folder path
	expiry expiration deadline ttl timeout
	list array set collection
	method approach technique strategy algorithm
	invalid bad wrong incorrect illegal malformed
	verified validated confirmed checked`

// oppositeLines holds the two sides of each contrast.
const oppositeLines = `start begin first open since / end finish stop last close until complete
	minimum lower low lowest / maximum upper high highest
	source sender origin / destination target receiver recipient
	input inbound ingress incoming rx upload / output outbound egress outgoing tx download
	request / response reply
	read / write
	sent send / received
	create insert / update modify delete
	add / remove delete
	before previous / after next
	latitude / longitude
	width / height
	left / right
	top / bottom
	x / y z
	y / z
	billing / shipping delivery
	home / work
	enabled allow include active / disabled deny exclude inactive
	success valid / failure failed error invalid
	parent / child
	local internal private / remote external public
	buy buyer bid debit / sell seller ask credit
	gross / net
	client producer / server consumer`

// subjectLines holds what fields are commonly about. A word may be about several things.
const subjectLines = `quantity count total units size length
	price cost fee amount total balance tax discount salary revenue payment charge
	currency
	coupon voucher promo promotion discount campaign offer
	region country city street zip postal address location zone province warehouse latitude longitude
	email mail
	phone telephone mobile fax pager
	time timestamp date created updated birthday birth year month day expiry
	duration timeout latency elapsed interval
	age
	weight mass height width depth distance
	temperature humidity pressure
	color colour theme
	status state phase stage
	tier level rank priority severity grade score rating loyalty points
	comment note remark description summary message text reason memo
	name nickname title label surname alias username
	password secret token credential signature checksum hash
	url uri link website referrer host ip port
	language locale
	timezone
	gender sex
	user customer client account owner author member tenant employee
	product sku item article brand
	vendor supplier carrier merchant company department organization
	device browser platform channel agent
	session trace
	version revision
	retry attempt
	image photo picture avatar
	debug test internal
	gift
	ssn passport`

const negativeWords = `not non never without disable disallow skip ignore exclude hide hidden omit suppress inactive invalid deny off`

var (
	negativeStems = Parse(negativeWords).Stems()

	weights = readWeights()
	senses  = readSenses()
)

func weightOf(stem string) float64 {
	if w, ok := weights[stem]; ok {
		return w
	}
	return 1
}

func pairsOf(list string) map[string]string {
	pairs := map[string]string{}
	for pair := range strings.FieldsSeq(list) {
		short, full, _ := strings.Cut(pair, ":")
		pairs[short] = full
	}
	return pairs
}

func readWeights() map[string]float64 {
	byStem := map[string]float64{}
	for w := range strings.FieldsSeq(vagueWords) {
		byStem[stem(w)] = vagueWeight
	}
	for w := range strings.FieldsSeq(fillerWords) {
		byStem[stem(w)] = fillerWeight
	}
	return byStem
}

func readSenses() map[string]sense {
	byStem := map[string]sense{}
	mark := func(words string, line int, set func(*sense) *uint64) {
		for w := range strings.FieldsSeq(words) {
			s := byStem[stem(w)]
			*set(&s) |= 1 << line
			byStem[stem(w)] = s
		}
	}
	for i, line := range strings.Split(synonymLines, "\n") {
		mark(line, i, func(s *sense) *uint64 { return &s.synonyms })
	}
	for i, line := range strings.Split(subjectLines, "\n") {
		mark(line, i, func(s *sense) *uint64 { return &s.subjects })
	}
	for i, line := range strings.Split(oppositeLines, "\n") {
		for side, words := range strings.Split(line, "/") {
			mark(words, i, func(s *sense) *uint64 { return &s.poles[side] })
		}
	}
	return byStem
}
