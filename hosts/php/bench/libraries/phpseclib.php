<?php
// Runs phpseclib's ciphers and big integers in pure PHP. The argument is the number of rounds.
require 'phpseclib3/autoload.php';

use phpseclib3\Crypt\{AES, ChaCha20, Twofish};
use phpseclib3\Math\BigInteger;

BigInteger::setEngine(PHP_INT_SIZE === 8 ? 'PHP64' : 'PHP32', ['DefaultEngine']);
$ciphers = [new AES('cbc'), new Twofish('ctr'), new ChaCha20()];
foreach ($ciphers as $cipher) {
    $cipher->setPreferredEngine('PHP');
    $cipher->setKey(str_repeat('k3y!', 8));
    $cipher->usesNonce() ? $cipher->setNonce('12345678') : $cipher->setIV(str_repeat('iv', 8));
}
$modulus = new BigInteger(hash('sha512', 'modulus') . '1', 16);
$digest = md5('');
for ($round = 0; $round < (int) $argv[1]; $round++) {
    foreach ($ciphers as $cipher) {
        $secret = $cipher->encrypt(str_repeat($digest, 256));
        $digest = md5($secret . $cipher->decrypt($secret));
    }
    $number = new BigInteger($digest, 16);
    $digest = md5($number->modPow($number, $modulus)->toString());
}
echo $digest, "\n";
