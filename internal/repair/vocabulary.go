package repair

// This file is all that repair knows of other products' words. An entry takes
// effect only where the caller's catalogue has the word that it leads to, and a
// word that the catalogue has itself always comes first.

// operationWords leads to the words of operations' ids.
var operationWords = lazyThesaurus(`
	add new insert make post register open raise schedule book generate submit draft define: create
	log track: create activity
	save put write store: create upsert update
	edit change modify patch set rename assign reassign mark move advance tag untag label: update
	complete finish done close resolve solve reopen escalate qualify disqualify win won lose reschedule: update
	associate link: attach update
	unlink disassociate: detach
	sync createorupdate: upsert
	remove destroy drop trash del rm discard: delete remove revoke
	delete: remove revoke
	archive: delete
	erase gdpr forget wipe: purge
	search find query filter lookup select browse enumerate all ls recent overdue: list search
	list: search
	get fetch retrieve show view load display: get list info
	read: get extract ocr list
	describe detail inspect identify probe ffprobe metadata dimension exif stat property: info get
	count: aggregate list info
	sum total average stat statistic report breakdown group forecast: aggregate summary
	pipeline: stage summary deal
	revert rollback: undo
	undelete recover unarchive: restore
	stop abort kill: cancel
	dedupe dedup deduplicate: duplicate
	answer respond response: reply
	comment: note reply message activity
	conversation thread: message ticket
	history: timeline audit
	bulk transaction composite: batch run
	upload: create import
	download: export
	dump: export
	finalize finalise: issue
	pay paid: payment
	deliver: send
	accept: approve
	decline deny refuse: reject
	promote: convert
	person people: contact member
	customer client: contact company
	account organization organisation org business firm vendor: company
	opportunity opp sale: deal
	prospect: lead
	todo reminder followup chore: task
	case issue incident support helpdesk: ticket
	note call meeting engagement interaction event: activity
	email: mail activity
	user owner teammate colleague staff employee assignee agent team: member
	whoami me: workspace get
	attachment asset blob: file
	bill: invoice
	estimate proposal quotation: quote
	item sku price: product
	property attribute column: field custom
	schema database model: kind
	workflow rule trigger zap: automation
	hook subscription: webhook
	apikey key: token
	object entity row everything global soql sosl sql: record
	tool capability command help: operation
	photo picture pic img jpg jpeg png webp heic tiff bmp svg avif magick imagemagick mogrify screenshot: image
	movie clip film mp4 mov mkv webm avi ffmpeg: video
	sound music song recording podcast mp3 wav flac m4a ogg: audio
	doc docx word office odt rtf pptx powerpoint markdown md html epub pandoc: document
	spreadsheet sheet excel xlsx xls csv tsv json: table
	zip tar pack bundle: archive create
	unzip untar unpack unrar decompress: archive extract
	hash sha sha256 md5 digest: checksum compute
	qr qrcode barcode: code
	calculate: compute
	validate check: verify
	combine join concat concatenate append unite stitch: merge combine
	montage collage tile: combine
	mogrify magick: image
	shrink reduce optimize optimise minify smaller: compress resize
	scale rescale downscale upscale enlarge resample: resize
	thumbnail thumb: resize
	frame snapshot poster still screenshot: thumbnail
	cut clip shorten: trim crop split
	trim: crop
	burst separate divide: split
	turn flip flop mirror orient: rotate
	stamp overlay annotate: watermark
	transcode encode reformat render rasterize export: convert to
	convert: to from
	extract: convert
	scan recognize recognise tesseract: ocr
	text txt: text ocr
	ocr: text
	protect lock password secure: encrypt
	unlock unprotect: decrypt
	blacken blackout censor mask anonymize anonymise: redact
	remove clean scrub: strip
	exif gps: metadata
	loudnorm loudness volume normalise: normalize
	paginate numbering: number
	populate: fill
`)

var (
	// fillers say nothing of which operation is wanted.
	fillers = newWordSet(`a an the and or my i how do it this that two some one many id api v1 v2 v3 rest crm mcp bureau
		hubspot hs salesforce sf sobject notion airtable stripe zendesk pipedrive want need please can is are as up`)
	// prepositions are followed by what a call is not mainly about.
	prepositions = newWordSet(`to into for from by of on with in at`)
	// vagueNouns give way to any other noun beside them.
	vagueNouns = newWordSet(`file record object entity row item`)
	// commonVerbs are those of so many groups that, alone, they find none.
	commonVerbs = newWordSet(`create add get list update upsert delete remove restore purge import export aggregate search info run to from`)
	// partVerbs mean an update when they are said of one of a record's fields.
	partVerbs = newWordSet(`add remove delete clear append`)
)

// fieldWords leads to the names of fields.
var fieldWords = lazyThesaurus(`
	name fullname displayname: name title subject
	title subject summary headline: title subject name
	description desc details body content text comment message note memo remarks: body notes description text subject
	mail emailaddress primaryemail workemail: email
	mobile mobilephone cell tel telephone phonenumber workphone: phone
	jobtitle position role job: title
	company companyname account accountname organization organisation org employer business: company_id company_name
	customer requester client person contact who reporter: contact_id company_id record_id
	owner assignee assignedto assigned assignto user responsible agent rep ownedby: assignee_id account
	what related relatedto parent regarding about object entity target association linkedto record: record_id
	url site homepage web link domain websiteurl: website url domain
	endpoint targeturl callback callbackurl: url
	sector vertical: industry
	street streetaddress line1 address1 addressline1: address
	town locality: city
	state province county: region status stage
	zip zipcode postcode: postal_code
	countrycode: country
	label category keyword tag: tags
	label: name title
	amount value price total revenue worth cost dealsize unitamount unitprice: amount_cents unit_price_cents price_cents
	currencycode currencyisocode: currency
	qty: quantity
	lineitem item: lines
	stage stagename dealstage pipelinestage phase status state: stage status
	due duedate dueon deadline dueby activitydate: due_at due_date due_on close_date
	expectedclose expectedclosedate closingdate closeat closedat closeon: close_date
	date time timestamp when datetime happenedat: occurred_at due_at close_date at
	created createdate createddate createdtime creationdate: created_at
	updated modified modifiedat lastmodified lastmodifieddate lasteditedtime updateddate: updated_at
	severity urgency importance: priority
	leadsource origin channel: source
	kind activitytype engagementtype fieldtype datatype: type kind kinds
	type object objecttype entity table resource sobject: kind kinds
	option values picklist: choices
	primary master survivor keep winner primaryobject into target: id
	duplicate secondary loser source merge objectidtomerge other from: duplicate_id
	record object uuid key: id
	q search searchterm term keyword text searchquery searchtext name: query
	pagesize perpage max maxresults maxrecords top size first take n count: limit
	after startcursor nextcursor pagetoken next startingafter: cursor
	orderby sortby order ordering sorts sortfield: sort
	filters where filtergroups filterbyformula condition criteria formula: filter
	includetotal withcount total: count
	archived trashed: deleted
	version expectedversion etag: if_version
	preview validateonly test: dry_run
	operation request action call ops: steps
	op tool method action name: operation
	args params parameters data input body: arguments
	event eventtype topic enabledevents: events
	filename: name
	data contentbase64: base64 text
	file path filepath src source image pdf video audio document inputfile inputpath i attachment url archive: input
	to outputformat targetformat toformat type ext extension filetype f output: format
	w maxwidth: width
	h maxheight: height
	left: x
	top: y
	q compression: quality level
	quality preset pdfsettings compressionlevel: level speed
	angle rotation rotate deg: degrees
	gravity placement location anchor: position
	alpha dissolve: opacity
	mode resizemode objectfit: fit
	colour fill fontcolor: color
	bg backgroundcolor: background
	watermark watermarktext caption: text
	logo: image
	density resolution ppi: dpi
	page pagerange range pagenumber: pages ranges
	maxsize targetsize maxbytes filesize size maxfilesize: target_bytes
	ss from begin starttime seek offset: start at
	to until stop endtime: end
	t length: duration
	position second: at
	r framerate rate: fps sample_rate
	vcodec cv videocodec encoder: codec
	ab ba audiobitrate kbps: bitrate
	ar samplingrate frequency: sample_rate
	ac: channels
	lang locale l: language
	algo hash method type: algorithm
	checksum hash digest: expected
	pass passphrase userpassword pwd: password
	field formdata data: values
	separator sep: delimiter
	worksheet sheetname tab: sheet
	recipient: to
`)

var (
	// wrappers hold, in other products, the fields that Bureau takes at the top.
	wrappers = newWordSet(`properties fields data record attributes params parameters arguments args input values body options
		payload updates changes set patch object item engagement metadata settings`)
	// customWrappers hold fields that the user has defined.
	customWrappers = newWordSet(`metadata custom customproperties customattributes extra`)
	// qualifiers begin or end a field's name in other products, and add nothing to it.
	qualifiers = newWordSet(`hs hubspot c mailing billing shipping new associated`)
	// doneWords name a flag that stands for a value of a status.
	doneWords = newWordSet(`is mark`)
)

// valueWords leads to the values of a choice.
var valueWords = lazyThesaurus(`
	close: closed
	complete completed finish finished closed close resolved fixed solved solve resolve: done resolved closed
	done: resolved closed
	todo new notstarted pending active incomplete reopen reopened unresolved backlog: open new
	open opennotcontacted: new
	doing started working wip ongoing inprogress contacted attempted: in_progress working open
	waiting onhold hold waitingoncustomer: pending
	canceled cancel abandoned: cancelled
	unqualified junk lost rejected disqualify: disqualified
	qualify: qualified
	win closedwon: won
	lose closedlost: lost
	medium moderate default standard p3: normal medium
	critical highest blocker emergency asap p0 p1: urgent
	major important p2: high
	minor lowest trivial p4: low
	phone phonecall: call
	mail: email
	comment memo: note
	appointment event demo visit: meeting
	string textarea richtext: text
	int integer float decimal numeric double: number
	bool checkbox: boolean
	select enum enumeration picklist dropdown singleselect: choice
	lookup relation: reference
	datetime: time date
	currency: money
	excel xls spreadsheet: xlsx
	word doc: docx
	powerpoint ppt: pptx
	text plain plaintext: txt
	ndjson json: jsonl
	tgz gzip gz: tar.gz
	jpg: jpeg
	jpeg: jpg
	libx264 x264 avc: h264
	libx265 x265 hevc: h265 hevc
	libvpxvp9: vp9
	aac: m4a
	northwest: top_left
	north top: top_center
	northeast: top_right
	southwest: bottom_left
	south bottom: bottom_center
	southeast: bottom_right
	centre middle: center
	crop fill outside: cover
	inside fit: contain
	exact force: stretch
	screen maximum max: extreme
	high: strong
	ebook: medium
	printer prepress low: light
	h x: horizontal
	v y: vertical
	viewer read: readonly
`)

// comparisons leads to the operators of a filter.
var comparisons = lazyThesaurus(`
	eq equal equals is on: eq
	ne neq not notequal notequals doesnotequal isnot: ne
	gt after greaterthan above over: gt
	gte ge since from min onorafter greaterthanorequalto: gte
	lt before lessthan below under: lt
	lte le until to max onorbefore lessthanorequalto: lte
	in anyof oneof: in
	contains icontains like ilike includes has containstoken: contains
	empty isempty isnull nothasproperty: empty
	isnotempty notnull hasproperty: filled
`)

var signs = map[string]string{"=": "eq", "==": "eq", "!=": "ne", "<>": "ne", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte", "~": "contains"}

// needless says, for fields that other products take, why none is needed here.
// Leaving one out loses nothing that the sender gave.
var needless = []struct {
	names  wordSet
	beside string // a field of the operations that this applies to
	advice string
}{
	{newWordSet(`offset skip page pagenumber start`), "cursor", "Leave it out: for the next page, send the last answer's next_cursor as cursor."},
	{newWordSet(`properties fields select columns include expand`), "", "Leave it out: the answer has every field."},
	{newWordSet(`output outputfile outputpath outputname outputfilename out dest destination filename saveas`), "input", "Leave it out: outputs are named after their inputs, and the answer lists them."},
	{newWordSet(`keepaspect keepaspectratio maintainaspectratio preserveaspectratio`), "width", "Leave it out: proportions are kept by default."},
	{newWordSet(`pipeline`), "stage", "Leave it out: a workspace has one pipeline."},
}

// families leads from a file's extension to the group of tools that reads it.
var families = lazyThesaurus(`
	pdf: pdf
	jpg jpeg png webp gif tif tiff bmp heic heif avif svg: image
	mp4 mov mkv webm avi m4v: video
	mp3 wav flac m4a ogg opus aac: audio
	doc docx odt rtf md html htm epub txt ppt pptx odp: document
	csv tsv xlsx xls ods json jsonl vcf: table
	zip 7z rar tar gz tgz bz2 xz zst: archive
`)

// currencyWords leads to ISO 4217 codes.
var currencyWords = lazyThesaurus(`
	dollar usdollar: USD
	euro: EUR
	pound sterling: GBP
	yen: JPY
`)
