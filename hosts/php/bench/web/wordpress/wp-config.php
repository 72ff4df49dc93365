<?php
define('DB_NAME', 'wp');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:' . $_SERVER['DATABASE_SOCKET']);
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', 'http://localhost');
define('WP_SITEURL', 'http://localhost');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
// WP_HTTP_BLOCK_EXTERNAL lets requests to the site itself through, and the installer makes one.
$GLOBALS['wp_filter']['pre_http_request'][10][] = ['function' => fn() => new WP_Error('off', 'No HTTP'), 'accepted_args' => 0];
$GLOBALS['wp_filter']['pre_wp_mail'][10][] = ['function' => '__return_false', 'accepted_args' => 0];
$table_prefix = 'wp_';
defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';
