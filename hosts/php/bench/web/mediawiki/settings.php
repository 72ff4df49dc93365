<?php
// Appended to LocalSettings.php.
$wgParserCacheType = CACHE_NONE;
$wgCacheDirectory = __DIR__ . '/cache';
$wgPingback = $wgUseInstantCommons = $wgEnableEmail = $wgEnableParserLimitReporting = false;
$wgJobRunRate = 0;
wfLoadExtension('ParserFunctions', "$IP/extensions-core/ParserFunctions/extension.json");
wfLoadExtension('Cite', "$IP/extensions-core/Cite/extension.json");
