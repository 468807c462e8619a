"""What teams commonly call each field and event, likeliest first, without case or separators."""

_WORDS = {
    "type": "type eventtype eventname event actionname action eventaction actiontype activity kind",
    "user_id": "userid user uid visitorid visitor clientid anonymousid distinctid customerid customer usertoken "
    "userpseudoid deviceid cookieid anonid accountid memberid",
    "timestamp": "timestamp @timestamp eventtimestamp eventtime ts datetime time createdat occurredat loggedat "
    "searchtime searchedat querytime clicktime clickedat assignedat exposedat date when",
    "event_id": "eventid messageid insertid",
    "search_id": "searchid queryid qid requestid searchrequestid serpid searchuuid",
    "query": "query searchquery searchterm searchterms userquery querytext q keyword keywords term searchtext",
    "results": "results resultids docids hits hitids productids itemids resultsid hitsid docsid shown",
    "result_count": "resultcount resultscount numresults nresults nbhits numfound totalhits totalresults hitcount",
    "page": "page pagenumber pagenum",
    "answered": "answered",
    "latency_ms": "latencyms latency tookms took qtime responsetimems latencyseconds latencys",
    "doc_id": "docid documentid productid itemid objectid sku clickeddoc clickeddocid clickeditem clickedproduct "
    "clickedsku clickurl resultid doc item product",
    "position": "position rank pos clickposition clickedposition clickrank itemrank resultposition",
    "dwell_seconds": "dwellseconds dwell dwelltime dwells dwellsec dwellms dwelltimems timeonpage timeonpagems",
    "value": "value revenue amount ordervalue",
    "experiment": "experiment experimentid experimentkey experimentname abtest abtestid testname testid exp test",
    "variant": "variant variantid variantname variation variationid arm abgroup testgroup bucket treatment group "
    "abvariant experimentgroup cohort",
    "triggered": "triggered",
    "rankings": "rankings",
    "teams": "teams",
    "clicked": "clicked isclicked wasclicked hasclick isclick click clicks",
    "click_timestamp": "clicktimestamp clicktime clickedat clickts",
}
FIELDS = {field: words.split() for field, words in _WORDS.items()}
ALL = [word for words in FIELDS.values() for word in words]
SEGMENTS = ("country", "device", "platform", "locale", "language", "browser")

_EVENTS = {
    "search": "search searched searches query searchperformed searchsubmitted searchexecuted searchresults serp "
    "productssearched viewsearchresults searchresultsviewed sitesearch searchrequest",
    "click": "click clicked clicks resultclick resultclicked searchclick searchresultclick searchresultclicked "
    "productclicked productclick itemclick itemclicked selectitem clickthrough",
    "exposure": "exposure exposed assignment assigned experimentviewed experimentstarted experimentexposure enrolled",
    "dwell": "dwell dwelltime",
}
EVENTS = {word: kind for kind, words in _EVENTS.items() for word in words.split()}
